import java.io.BufferedInputStream;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

import jdk.graal.compiler.graphio.parsing.BinaryReader;
import jdk.graal.compiler.graphio.parsing.LocationStackFrame;
import jdk.graal.compiler.graphio.parsing.ModelBuilder;
import jdk.graal.compiler.graphio.parsing.StreamSource;
import jdk.graal.compiler.graphio.parsing.model.GraphDocument;
import jdk.graal.compiler.graphio.parsing.model.Group;
import jdk.graal.compiler.graphio.parsing.model.InputEdge;
import jdk.graal.compiler.graphio.parsing.model.InputGraph;
import jdk.graal.compiler.graphio.parsing.model.InputNode;

/** Reads dumps with Graal's reader. It prints each graph's name, and the lines of its monitor enters. */
public class ReadGraphs {
    public static void main(String[] files) throws Exception {
        for (String file : files) {
            GraphDocument document = new GraphDocument();
            ModelBuilder builder = new ModelBuilder(document, null) {
                @Override
                public void reportLoadingError(String message, List<String> parents) {
                    throw new AssertionError(message);
                }
            };
            try (InputStream in = new BufferedInputStream(Files.newInputStream(Path.of(file)))) {
                new BinaryReader(new StreamSource(in), builder).parse();
            }
            Group group = (Group) document.getElements().getFirst();
            System.out.println(group.getName());
            group.getGraphs().forEach(ReadGraphs::show);
        }
    }

    static void show(InputGraph graph) {
        for (InputEdge edge : graph.getEdges()) {
            if (!graph.containsNode(edge.getFrom()) || !graph.containsNode(edge.getTo())) {
                throw new AssertionError(edge + " has a loose end in " + graph.getName());
            }
        }
        if (graph.getBlocks().stream().mapToInt(block -> block.getNodes().size()).sum() != graph.getNodeCount()) {
            throw new AssertionError("not every node is in one block of " + graph.getName());
        }
        List<Integer> lines = graph.getNodes().stream()
                .filter(node -> "MonitorEnter".equals(node.getProperties().get("name")))
                .map(ReadGraphs::line)
                .sorted()
                .toList();
        System.out.println("  " + graph.getName() + " " + lines);
    }

    static int line(InputNode node) {
        return ((LocationStackFrame) node.getProperties().get("nodeSourcePosition")).getLine();
    }
}
