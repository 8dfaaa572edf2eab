package query;

import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.TruffleLanguage;
import com.oracle.truffle.api.nodes.Node;

/**
 * A graph query language in the manner of Cypher.
 *
 * <pre>MATCH (a)-->(b) WHERE a.age < b.age RETURN count(*), sum(b.age - a.age)</pre>
 */
@TruffleLanguage.Registration(id = "query", name = "Query")
public final class QueryLanguage extends TruffleLanguage<Graph> {
    private static final ContextReference<Graph> GRAPH = ContextReference.create(QueryLanguage.class);

    public QueryLanguage() {}

    static Graph graph(Node node) {
        return GRAPH.get(node);
    }

    /** The application's two arguments are the numbers of vertices and edges. */
    @Override
    protected Graph createContext(Env environment) {
        String[] size = environment.getApplicationArguments();
        return Graph.random(Integer.parseInt(size[0]), Integer.parseInt(size[1]));
    }

    @Override
    protected CallTarget parse(ParsingRequest request) {
        return new Parser(this, request.getSource().getCharacters().toString()).query().getCallTarget();
    }
}
