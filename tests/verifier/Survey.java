import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/**
 * Links every class of some jar files, or of the JDK if none is given, and initializes none. Two JVMs agree if they
 * print the same: the classes that failed, and for jar files those that the loader was asked for.
 */
public class Survey extends ClassLoader {
    private final Map<String, byte[]> classes = new HashMap<>();
    private final TreeSet<String> asked = new TreeSet<>();

    Survey(Path jar) throws IOException {
        super(getPlatformClassLoader());
        try (JarFile file = new JarFile(jar.toFile(), false)) {
            for (JarEntry entry : file.stream().filter(entry -> isClass(entry.getName())).toList()) {
                classes.put(className(entry.getName()), file.getInputStream(entry).readAllBytes());
            }
        }
    }

    public static void main(String[] jars) throws IOException {
        if (jars.length == 0) {
            List<String> names = classesOfJdk();
            names.forEach(name -> link(name, getSystemClassLoader()));
            System.out.println(names.size() + " classes");
        }
        for (String jar : jars) {
            Survey loader = new Survey(Path.of(jar));
            System.out.println(jar + ": " + loader.classes.size() + " classes");
            for (String name : new TreeSet<>(loader.classes.keySet())) {
                link(name, loader);
                if (!loader.asked.isEmpty()) System.out.println(name + " loads " + String.join(" ", loader.asked));
                loader.asked.clear();
            }
        }
    }

    /** Reflection links a class before it lists any member. */
    static void link(String name, ClassLoader loader) {
        try {
            Class.forName(name, false, loader).getConstructors();
        } catch (ClassNotFoundException | LinkageError | SecurityException failure) {
            System.out.println(name + " fails with " + failure.getClass().getSimpleName());
            if (failure instanceof VerifyError) System.err.println(failure.getMessage());
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] bytes = classes.get(name);
        if (bytes == null) throw new ClassNotFoundException(name);
        Class<?> defined = defineClass(name, bytes, 0, bytes.length);
        asked.add(name);
        return defined;
    }

    static List<String> classesOfJdk() {
        List<String> names = new ArrayList<>();
        Path modules = FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules");
        for (Module module : ModuleLayer.boot().modules()) {
            Path root = modules.resolve(module.getName());
            try (var files = Files.walk(root)) {
                files.map(file -> root.relativize(file).toString()).filter(Survey::isClass).map(Survey::className).forEach(names::add);
            } catch (IOException exception) {
                throw new UncheckedIOException(exception);
            }
        }
        names.sort(null);
        return names;
    }

    static boolean isClass(String path) {
        return path.endsWith(".class") && !path.endsWith("module-info.class") && !path.startsWith("META-INF/");
    }

    static String className(String path) {
        return path.substring(0, path.length() - ".class".length()).replace('/', '.');
    }
}
