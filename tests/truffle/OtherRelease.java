import com.oracle.truffle.api.Truffle;
import com.oracle.truffle.api.nodes.RootNode;
import org.graalvm.polyglot.Engine;

/** Uses only what every release of Truffle has. Making an engine prints the warning of a runtime that cannot compile. */
public class OtherRelease {
    public static void main(String[] args) {
        Engine.create().close();
        System.out.println(Truffle.getRuntime().getName() + " " + RootNode.createConstantNode(42).getCallTarget().call());
    }
}
