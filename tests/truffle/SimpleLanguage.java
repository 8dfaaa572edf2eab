import org.graalvm.polyglot.Context;

/** Truffle's own example language: numbers that outgrow a long, objects, and a function that is redefined. */
public class SimpleLanguage {
    static final String PROGRAM = """
        function grow(n) { result = 1; while (n > 0) { result = result * 3; n = n - 1; } return result; }
        function step(point) { point.x = point.x + 1; return point; }
        function fib(n) { if (n < 2) { return n; } return fib(n - 1) + fib(n - 2); }
        function main() {
          point = new();
          point.x = 0;
          total = 0;
          while (point.x < 6000) {
            total = total + grow(point.x / 100);
            if (point.x == 5000) {
              defineFunction("function step(point) { point.x = point.x + 7; point.name = fib(5) + point.x; }");
            }
            step(point);
          }
          println(total);
          println(point.name);
          println(fib(22));
        }
        """;

    public static void main(String[] args) {
        try (Context context = Context.create("sl")) {
            context.eval("sl", PROGRAM);
        }
    }
}
