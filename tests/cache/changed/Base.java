/** Moves the fields of its subclasses, and can no longer be thrown. */
class Base {
    long first = 1;
    int second = 2;
}
