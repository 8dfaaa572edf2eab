import java.util.Arrays;
import java.util.Random;

/** It allocates far more than it needs to. docs/explain.md finds the cause and cures it. */
public class Swarm {
    record Vec(double x, double y) {
        Vec plus(Vec other) {
            return new Vec(x + other.x, y + other.y);
        }

        Vec toward(Vec other, double weight) {
            return new Vec((other.x - x) * weight, (other.y - y) * weight);
        }
    }

    final Vec[] birds = new Vec[1000];
    Vec pull;

    double strain(Vec bird) {
        pull = new Vec(0, 0);
        for (Vec other : birds) {
            pull = pull.plus(bird.toward(other, 1e-6));
        }
        return Math.sqrt(pull.x * pull.x + pull.y * pull.y);
    }

    public static void main(String[] args) {
        var swarm = new Swarm();
        var random = new Random(1);
        Arrays.setAll(swarm.birds, _ -> new Vec(random.nextDouble(), random.nextDouble()));
        double total = 0;
        for (int i = 0; i < 1_000_000; i++) {
            total += swarm.strain(swarm.birds[i % swarm.birds.length]);
        }
        System.out.println(total);
    }
}
