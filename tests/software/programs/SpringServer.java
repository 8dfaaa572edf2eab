import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

@RestController
@EnableAutoConfiguration
public class SpringServer {
    public record Reply(long square) {}

    @GetMapping("/{number}")
    public Reply square(@PathVariable long number) {
        return new Reply(number * number);
    }

    public static void main(String[] args) {
        var context = SpringApplication.run(SpringServer.class, "--server.address=127.0.0.1", "--server.port=0");
        System.out.println("port " + context.getEnvironment().getProperty("local.server.port"));
    }
}
