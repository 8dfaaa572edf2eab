import java.nio.file.*;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.zip.*;
import javax.tools.ToolProvider;

/** Compiles part of the JDK's own sources with javac and digests the class files. */
public final class Javac implements Callable<String> {
    static final String SOURCES = "java\\.base/java/(time/format|util/regex|util/concurrent/locks)/\\w+\\.java";

    private final List<String> command = new ArrayList<>(List.of(
            "-g", "-nowarn", "-proc:none", "-encoding", "UTF-8", "--patch-module", "java.base=java.base", "-d", "out"));

    public Javac() throws Exception {
        command.addAll(unpack());
    }

    @Override
    public String call() throws Exception {
        int status = ToolProvider.getSystemJavaCompiler().run(null, null, null, command.toArray(String[]::new));
        if (status != 0) throw new IllegalStateException("javac exited with " + status);
        return digestAndDelete(Path.of("out"));
    }

    static List<String> unpack() throws Exception {
        List<String> files = new ArrayList<>();
        try (ZipFile zip = new ZipFile(System.getProperty("java.home") + "/lib/src.zip")) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                if (!entry.getName().matches(SOURCES)) continue;
                Path file = Path.of(entry.getName());
                Files.createDirectories(file.getParent());
                Files.write(file, zip.getInputStream(entry).readAllBytes());
                files.add(file.toString());
            }
        }
        Collections.sort(files);
        return files;
    }

    static String digestAndDelete(Path out) throws Exception {
        List<Path> files;
        try (var walk = Files.walk(out)) {
            files = walk.filter(Files::isRegularFile).sorted().toList();
        }
        MessageDigest sha = MessageDigest.getInstance("SHA-256");
        long bytes = 0;
        for (Path file : files) {
            byte[] content = Files.readAllBytes(file);
            sha.update(content);
            bytes += content.length;
            Files.delete(file);
        }
        return "classes " + files.size() + "\nbytes " + bytes + "\nsha256 " + HexFormat.of().formatHex(sha.digest());
    }
}
