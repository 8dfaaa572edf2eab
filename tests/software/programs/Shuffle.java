import java.nio.file.Path;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** Sums by key and joins across two executor processes. The argument is a word that the name of their JVMs must have. */
public class Shuffle {
    private static final String JOIN = """
        SELECT a.id % 7 AS key, count(*), sum(b.id), max(md5(string(b.id)))
        FROM range(500000) a JOIN range(500000) b ON a.id = b.id * 31 % 400009 GROUP BY key ORDER BY key""";

    public static void main(String[] args) {
        SparkConf settings = new SparkConf().setAppName("shuffle").setMaster("local-cluster[2,1,1024]")
            .set("spark.ui.enabled", "false").set("spark.master.rest.enabled", "false").set("spark.driver.host", "127.0.0.1")
            .set("spark.scheduler.minRegisteredResourcesRatio", "1").set("spark.scheduler.maxRegisteredResourcesWaitingTime", "10m")
            .set("spark.task.maxFailures", "1").set("spark.sql.shuffle.partitions", "4").set("spark.sql.autoBroadcastJoinThreshold", "-1")
            .set("spark.executor.extraClassPath", Path.of("classes").toAbsolutePath().toString());
        try (var spark = new JavaSparkContext(settings)) {
            var parts = spark.parallelize(IntStream.range(0, 16).boxed().toList(), 16);
            var numbers = parts.flatMap(part -> IntStream.range(part * 100_000, (part + 1) * 100_000).iterator());
            var sums = numbers.mapToPair(n -> new Tuple2<>(n * 31 % 1009, (long) n)).groupByKey().mapValues(Shuffle::sum);
            System.out.println("result " + new TreeMap<>(sums.collectAsMap()).hashCode());
            System.out.println("result " + SparkSession.builder().getOrCreate().sql(JOIN).collectAsList());
            List<String> workers = parts.map(_ -> System.getProperty("java.vm.name") + ProcessHandle.current().pid()).distinct().collect();
            System.out.println("result " + workers.stream().filter(name -> name.contains(args[0])).count() + " executors of this JVM");
        }
    }

    static long sum(Iterable<Long> values) {
        long sum = 0;
        for (long value : values) sum += value;
        return sum;
    }
}
