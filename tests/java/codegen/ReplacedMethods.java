import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** The methods that the VM supplies itself: checksums, digests, ciphers, Base64 and the elementary functions. */
public class ReplacedMethods {
    private static final Random RANDOM = new Random(11);

    public static void main(String[] args) throws GeneralSecurityException {
        for (int size : new int[] {0, 1, 15, 16, 17, 63, 128, 129, 300, 1027, 9000}) {
            byte[] data = bytes(size);
            System.out.println(checksums(data) + " " + ciphers(data, 16 + 8 * (size % 3)) + " " + base64(data));
        }
        double[] edges = {0.0, -0.0, 1, -1, 2, -3, 0.5, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};
        for (double base : edges) {
            System.out.println(Arrays.toString(Arrays.stream(edges).map(y -> (float) Math.pow(base, y)).toArray()));
        }
        System.out.println(List.of(
                isClose(Math::sin, StrictMath::sin), isClose(Math::cos, StrictMath::cos),
                isClose(Math::tan, StrictMath::tan), isClose(Math::exp, StrictMath::exp),
                isClose(Math::log, StrictMath::log), isClose(x -> Math.pow(x, 2), x -> x * x),
                isClose(x -> Math.pow(x, 0.5), StrictMath::sqrt)));
    }

    private static byte[] bytes(int size) {
        byte[] bytes = new byte[size];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    private static long checksums(byte[] data) throws GeneralSecurityException {
        long all = 0;
        for (Checksum checksum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            checksum.update(data.length - 200);
            checksum.update(data, data.length / 3, data.length / 2);
            checksum.update(ByteBuffer.allocateDirect(data.length).put(data).position(data.length / 4));
            all = all * 31 + checksum.getValue();
        }
        for (String name : List.of("SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512", "MD5", "SHA3-256", "SHA3-512", "MD2")) {
            all = all * 31 + Arrays.hashCode(MessageDigest.getInstance(name).digest(data));
        }
        return all;
    }

    private static long ciphers(byte[] data, int keySize) throws GeneralSecurityException {
        var key = new SecretKeySpec(bytes(keySize), "AES");
        byte[] nearlyFull = bytes(16);
        Arrays.fill(nearlyFull, 4, 15, (byte) -1);
        var chaChaKey = new SecretKeySpec(bytes(32), "ChaCha20");
        return Arrays.hashCode(new int[] {
            roundTrip("AES/ECB/PKCS5Padding", key, null, data),
            roundTrip("AES/CBC/PKCS5Padding", key, new IvParameterSpec(nearlyFull), data),
            roundTrip("AES/CTR/NoPadding", key, new IvParameterSpec(nearlyFull), data),
            roundTrip("AES/GCM/NoPadding", key, new GCMParameterSpec(128, bytes(12)), data),
            roundTrip("ChaCha20", chaChaKey, new ChaCha20ParameterSpec(bytes(12), -1000 - data.length), data),
            roundTrip("ChaCha20-Poly1305", chaChaKey, new IvParameterSpec(bytes(12)), data),
            data.length < 100 ? roundTrip("DES/CBC/PKCS5Padding", new SecretKeySpec(bytes(8), "DES"),
                    new IvParameterSpec(bytes(8)), data) : 0,
        });
    }

    /** Encrypts in two parts, and decrypts in place. */
    private static int roundTrip(String name, SecretKeySpec key, AlgorithmParameterSpec start, byte[] data)
            throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance(name);
        cipher.init(Cipher.ENCRYPT_MODE, key, start);
        byte[] secret = new byte[cipher.getOutputSize(data.length)];
        int cut = data.length / 7, written = cipher.update(data, 0, cut, secret);
        cipher.doFinal(data, cut, data.length - cut, secret, written);
        int hash = Arrays.hashCode(secret);
        cipher = Cipher.getInstance(name);
        cipher.init(Cipher.DECRYPT_MODE, key, start);
        return hash + Arrays.hashCode(Arrays.copyOf(secret, cipher.doFinal(secret, 0, secret.length, secret)));
    }

    private static String base64(byte[] data) {
        byte[] plain = Base64.getEncoder().encode(data), url = Base64.getUrlEncoder().withoutPadding().encode(data);
        byte[] lines = Base64.getMimeEncoder().encode(data);
        int all = Arrays.deepHashCode(new byte[][] {
            plain, url, lines, Base64.getDecoder().decode(plain), Base64.getUrlDecoder().decode(url),
            Base64.getMimeDecoder().decode(lines), Base64.getMimeDecoder().decode(plain),
            Base64.getMimeDecoder().decode(Base64.getMimeEncoder(20, new byte[] {'!'}).encode(data)),
        });
        try {
            return all + " " + Base64.getDecoder().decode(url).length;
        } catch (IllegalArgumentException e) {
            return all + " " + e.getMessage();
        }
    }

    /** Also checks that a result stays the same once the code is compiled. */
    private static boolean isClose(DoubleUnaryOperator quick, DoubleUnaryOperator strict) {
        double[] first = new double[500];
        boolean isClose = true;
        for (int i = 0; i < 20_000; i++) {
            double x = (i % first.length + 1) * 0.37, y = quick.applyAsDouble(x);
            if (i < first.length) {
                first[i] = y;
                isClose &= Math.abs(y - strict.applyAsDouble(x)) <= Math.ulp(y);
            }
            isClose &= y == first[i % first.length];
        }
        return isClose;
    }
}
