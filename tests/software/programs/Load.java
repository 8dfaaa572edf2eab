import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;

/** Asks a server on this machine for squares, over several connections, and fails if a reply is wrong or missing. */
public class Load {
    private static final int CLIENTS = 8;
    private static final int TIMEOUT_MILLIS = 60_000;

    public static void main(String[] args) throws Exception {
        System.setProperty("http.maxConnections", String.valueOf(CLIENTS));
        Instant end = Instant.now().plusSeconds(Long.parseLong(args[1]));
        try (var clients = Executors.newFixedThreadPool(CLIENTS)) {
            Callable<Long> client = () -> {
                long replies = 0;
                for (; replies == 0 || Instant.now().isBefore(end); replies++) ask(args[0], ThreadLocalRandom.current().nextInt(1 << 30));
                return replies;
            };
            long replies = 0;
            for (var outcome : clients.invokeAll(Collections.nCopies(CLIENTS, client))) replies += outcome.get();
            System.out.println(replies + " right replies");
        }
    }

    private static void ask(String port, long number) throws Exception {
        var connection = URI.create("http://127.0.0.1:" + port + "/" + number).toURL().openConnection(Proxy.NO_PROXY);
        connection.setRequestProperty("Accept", "application/json");
        connection.setReadTimeout(TIMEOUT_MILLIS);
        try (var body = connection.getInputStream()) {
            String reply = new String(body.readAllBytes(), StandardCharsets.UTF_8);
            if (!reply.equals("{\"square\":" + number * number + "}")) throw new AssertionError(number + " gave " + reply);
        }
    }
}
