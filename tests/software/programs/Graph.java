import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.neo4j.dbms.api.DatabaseManagementServiceBuilder;
import org.neo4j.configuration.GraphDatabaseSettings;

/** Loads a graph into an embedded Neo4j, which opens no socket, and queries it. */
public class Graph {
    private static final List<String> LOADING = List.of(
        "CREATE INDEX FOR (p:Person) ON (p.id)",
        "CALL db.awaitIndexes()",
        "UNWIND range(0, 9999) AS id CREATE (:Person {id: id, age: id * 7 % 90})",
        "MATCH (a:Person) UNWIND [3, 17, 101] AS k MATCH (b:Person {id: (a.id * k + 1) % 10000}) CREATE (a)-[:KNOWS]->(b)");
    private static final List<String> QUERIES = List.of(
        "MATCH (:Person)-[k:KNOWS]->() RETURN count(k) AS links",
        "MATCH (:Person {id: 1})-[:KNOWS*1..5]->(b) RETURN count(DISTINCT b) AS near",
        "MATCH p = shortestPath((:Person {id: 2})-[:KNOWS*]->(:Person {id: 4711})) RETURN length(p) AS steps",
        "MATCH (a:Person)-[:KNOWS]->(b) WITH a.age / 10 AS decade, sum(b.age) AS ages ORDER BY decade RETURN collect(ages) AS ages");

    public static void main(String[] args) {
        var builder = new DatabaseManagementServiceBuilder(Path.of("database").toAbsolutePath());
        try (var service = builder.setConfig(GraphDatabaseSettings.udc_enabled, false).build()) {
            var graph = service.database("neo4j");
            LOADING.forEach(graph::executeTransactionally);
            QUERIES.forEach(query -> System.out.println("result " + graph.executeTransactionally(query, Map.of(), rows -> rows.next())));
        }
    }
}
