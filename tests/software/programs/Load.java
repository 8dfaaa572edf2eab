import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;

/** Asks a server on this machine for squares, over several connections, and fails at the first wrong reply. */
public class Load {
    private static final int CLIENTS = 8;

    public static void main(String[] args) throws Exception {
        Instant end = Instant.now().plusSeconds(Long.parseLong(args[1]));
        try (var http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).proxy(HttpClient.Builder.NO_PROXY).build();
                var clients = Executors.newFixedThreadPool(CLIENTS)) {
            Callable<Long> client = () -> {
                long replies = 0;
                for (; replies == 0 || Instant.now().isBefore(end); replies++) {
                    long number = ThreadLocalRandom.current().nextInt(1 << 30);
                    var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + args[0] + "/" + number)).timeout(Duration.ofMinutes(1));
                    String reply = http.send(request.build(), HttpResponse.BodyHandlers.ofString()).body();
                    if (!reply.equals("{\"square\":" + number * number + "}")) throw new AssertionError(number + " gave " + reply);
                }
                return replies;
            };
            long replies = 0;
            for (var outcome : clients.invokeAll(Collections.nCopies(CLIENTS, client))) replies += outcome.get();
            System.err.println(replies + " right replies");
        }
    }
}
