/** Shows what the launcher has passed on. */
public class Show {
    public static void main(String[] args) {
        for (String argument : args) {
            System.out.println("argument <" + argument + ">");
        }
        for (String key : new String[] {"java.class.path", "sun.java.command", "shown"}) {
            System.out.println(key + " <" + System.getProperty(key) + ">");
        }
        System.out.println("assertions " + Show.class.desiredAssertionStatus());
        System.out.println("opened " + Object.class.getModule().isOpen("java.lang", Show.class.getModule()));
        switch (args.length == 0 ? "" : args[0]) {
            case "exit" -> System.exit(42);
            case "throw" -> throw new IllegalStateException("from main");
            default -> {}
        }
    }
}
