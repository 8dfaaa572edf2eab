package library;

public interface Greeter {
    String greet();

    class Polite implements Greeter {
        @Override
        public String greet() {
            return "good day";
        }
    }
}
