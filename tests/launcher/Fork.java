import java.nio.file.Path;

/** Prints the name of its JVM, and has a child that is started from `java.home` do the same. */
public class Fork {
    public static void main(String[] args) throws Exception {
        System.out.println(System.getProperty("java.vm.name"));
        if (args.length == 0) {
            String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
            ProcessBuilder child = new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), "Fork", "child");
            child.environment().remove("JAVA_HOME");
            System.exit(child.inheritIO().start().waitFor());
        }
    }
}
