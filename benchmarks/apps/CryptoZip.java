import java.io.*;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.*;
import java.security.spec.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/** A backup job and its restore: compress, encrypt, encode, digest and sign source files. Keys are fixed test data. */
public final class CryptoZip implements Callable<String> {
    static final String SOURCES = "java\\.base/java/time/.*\\.java";
    static final int VOLUMES = 20, SIGNATURES = 60;

    private final byte[] data = read();
    private final KeyPair keys = keys();

    public CryptoZip() throws IOException, GeneralSecurityException {}

    @Override
    public String call() throws Exception {
        return compress(data) + "\n" + encrypt(data) + "\n" + sign(data, keys);
    }

    static byte[] read() throws IOException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        try (ZipFile zip = new ZipFile(System.getProperty("java.home") + "/lib/src.zip")) {
            for (String name : zip.stream().map(ZipEntry::getName).filter(n -> n.matches(SOURCES)).sorted().toList()) {
                zip.getInputStream(zip.getEntry(name)).transferTo(all);
            }
        }
        return all.toByteArray();
    }

    static KeyPair keys() throws GeneralSecurityException {
        Random random = new Random(25);
        BigInteger p = new BigInteger(1024, random).setBit(1023).setBit(1022).nextProbablePrime();
        BigInteger q = new BigInteger(1024, random).setBit(1023).setBit(1022).nextProbablePrime();
        BigInteger p1 = p.subtract(BigInteger.ONE), q1 = q.subtract(BigInteger.ONE);
        BigInteger n = p.multiply(q), e = BigInteger.valueOf(65537), d = e.modInverse(p1.multiply(q1));
        KeyFactory rsa = KeyFactory.getInstance("RSA");
        return new KeyPair(rsa.generatePublic(new RSAPublicKeySpec(n, e)),
                rsa.generatePrivate(new RSAPrivateCrtKeySpec(n, e, d, p, q, d.mod(p1), d.mod(q1), q.modInverse(p))));
    }

    static String compress(byte[] data) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            for (int at = 0; at < data.length; at += 1024) out.write(data, at, Math.min(1024, data.length - at));
        }
        try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray()))) {
            check(Arrays.equals(data, in.readAllBytes()), "gzip");
        }
        return "gzip " + data.length + " to " + packed.size();
    }

    static String encrypt(byte[] data) throws GeneralSecurityException {
        MessageDigest sha = MessageDigest.getInstance("SHA-256");
        Key key = new SecretKeySpec(sha.digest(data), "AES");
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        long counter = 0;
        for (int volume = 0; volume < VOLUMES; volume++) {
            for (int at = 0; at < data.length; at += 16384) {
                int end = Math.min(at + 16384, data.length);
                var nonce = new GCMParameterSpec(128, ByteBuffer.allocate(12).putLong(counter++).array());
                cipher.init(Cipher.ENCRYPT_MODE, key, nonce);
                byte[] text = Base64.getEncoder().encode(cipher.doFinal(data, at, end - at));
                sha.update(text);
                cipher.init(Cipher.DECRYPT_MODE, key, nonce);
                byte[] plain = cipher.doFinal(Base64.getDecoder().decode(text));
                check(Arrays.equals(plain, 0, plain.length, data, at, end), "AES-GCM");
            }
        }
        return "aes-gcm " + HexFormat.of().formatHex(sha.digest());
    }

    static String sign(byte[] data, KeyPair keys) throws GeneralSecurityException {
        MessageDigest sha = MessageDigest.getInstance("SHA-256");
        Signature rsa = Signature.getInstance("SHA512withRSA");
        int size = data.length / SIGNATURES;
        for (int i = 0; i < SIGNATURES; i++) {
            rsa.initSign(keys.getPrivate());
            rsa.update(data, i * size, size);
            byte[] signature = rsa.sign();
            sha.update(signature);
            rsa.initVerify(keys.getPublic());
            rsa.update(data, i * size, size);
            check(rsa.verify(signature), "RSA");
        }
        return "rsa " + HexFormat.of().formatHex(sha.digest());
    }

    static void check(boolean ok, String what) {
        if (!ok) throw new IllegalStateException(what + " did not round-trip");
    }
}
