/** Moves the fields of its subclasses. */
class Base {
    long first = 1;
    int second = 2;
}
