// Stresses the JDK's cryptography on messages of 4 KB: AES in two modes, ChaCha20-Poly1305 and SHA-256.
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Arrays;
import java.util.function.LongSupplier;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class Ciphers implements LongSupplier {
    private final Cipher chained = Cipher.getInstance("AES/CBC/NoPadding");
    private final Cipher galois = Cipher.getInstance("AES/GCM/NoPadding");
    private final Cipher chaCha = Cipher.getInstance("ChaCha20-Poly1305");
    private final MessageDigest digest = MessageDigest.getInstance("SHA-256");

    public Ciphers() throws GeneralSecurityException {}

    @Override
    public long getAsLong() {
        byte[] message = new byte[4096];
        try {
            for (int round = 0; round < 100; round++) {
                byte[] secret = digest.digest(message);
                var key = new SecretKeySpec(secret, "AES");
                transform(chained, Cipher.DECRYPT_MODE, key, new IvParameterSpec(secret, 0, 16), message);
                transform(galois, Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(128, secret, 0, 12), message);
                key = new SecretKeySpec(secret, "ChaCha20");
                transform(chaCha, Cipher.ENCRYPT_MODE, key, new IvParameterSpec(secret, 0, 12), message);
            }
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
        return Arrays.hashCode(message);
    }

    /** The message keeps the end of the result, which has any tag. */
    private static void transform(Cipher cipher, int mode, SecretKeySpec key, AlgorithmParameterSpec start, byte[] message)
            throws GeneralSecurityException {
        cipher.init(mode, key, start);
        byte[] result = cipher.doFinal(message);
        System.arraycopy(result, result.length - message.length, message, 0, message.length);
    }
}
