import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.ServiceLoader;
import java.util.function.Supplier;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;
import library.Greeter;
import library.Release;

/** What must work in an image with no configuration. It is run as a jar whose manifest names the library. */
public class Features {
    static {
        System.out.println("initialized");
    }

    public static void main(String[] arguments) throws Throwable {
        System.out.println(List.of(arguments) + " " + System.getProperty("baked"));
        application(arguments[0]);
        generated();
        jdk();
    }

    static void application(String hidden) throws Exception {
        System.out.println(Class.forName("Features$" + hidden).getDeclaredMethod("secret").invoke(null));
        ServiceLoader.load(Greeter.class).forEach(greeter -> System.out.println(greeter.greet()));
        System.out.println("release " + Release.number());
        try (InputStream text = Features.class.getResourceAsStream("/library/motto.txt")) {
            System.out.print(new String(text.readAllBytes()));
        }
        URL jar = Greeter.class.getProtectionDomain().getCodeSource().getLocation();
        try (var own = new URLClassLoader(new URL[] {jar}, null)) {
            System.out.println(own.loadClass("library.Greeter") == Greeter.class);
        }
        Path file = Path.of(jar.toURI());
        System.out.println(file.getFileName() + " " + Files.size(file) + " " + file.toFile().length());
        try (var names = Files.list(file.getParent())) {
            System.out.println(names.map(Path::getFileName).toList() + " " + List.of(file.toFile().getParentFile().list()));
        }
        // The manifest opens this package.
        var value = String.class.getDeclaredField("value");
        value.setAccessible(true);
        System.out.println(((byte[]) value.get("four")).length);
    }

    static void generated() throws Throwable {
        Object proxy = Proxy.newProxyInstance(null, new Class<?>[] {Supplier.class}, (_, method, _) -> method.getName());
        System.out.println(((Supplier<?>) proxy).get());
        var type = MethodTypeDesc.of(ConstantDescs.CD_int);
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Made"), made ->
                made.withMethodBody("answer", type, ClassFile.ACC_STATIC, code -> code.bipush(42).ireturn()));
        System.out.println(MethodHandles.lookup().defineClass(bytes).getDeclaredMethod("answer").invoke(null));
    }

    static void jdk() throws Exception {
        System.out.println(Instant.EPOCH.atZone(ZoneId.of("Asia/Kathmandu")));
        System.out.println(String.format(Locale.GERMANY, "%,.1f", 1234.5));
        System.out.println(HexFormat.of().formatHex("Ab".getBytes(Charset.forName("IBM1047"))));
        System.out.println(java.sql.Date.valueOf("2001-02-03"));
        Cipher cipher = Cipher.getInstance("AES/ECB/NoPadding");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[32], "AES"));
        System.out.println(HexFormat.of().formatHex(cipher.doFinal(new byte[16])));
        try (InputStream file = Object.class.getResourceAsStream("Object.class")) {
            System.out.println(file.readAllBytes().length);
        }
        Path sql = Path.of(URI.create("jrt:/java.sql/javax/sql"));
        try (var names = Files.list(sql); var modules = Files.list(sql.getRoot().resolve("packages/java.sql"))) {
            System.out.println(names.count() + " " + modules.toList());
        }
        System.out.println(Files.readAllLines(Path.of(System.getProperty("java.home"), "conf/../release")).getFirst());
        System.out.println(new ProcessBuilder("sh", "-c", "exit 7").start().waitFor());
        System.exit(3);
    }

    static class Hidden {
        static String secret() {
            return "found by a computed name";
        }
    }
}
