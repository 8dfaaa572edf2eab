String greeting = "from an instance";

void main() {
    IO.println(greeting);
}
