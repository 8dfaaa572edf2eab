package greeter;

public class Main {
    private Main() {}

    public static void main(String[] args) {
        System.out.println(Main.class.getModule() + " " + System.getProperty("jdk.module.main") + " " + String.join(",", args));
    }
}
