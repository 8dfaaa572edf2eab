/** Full collections of 256 MB of trees, of which an early one has died each time. */
public class FullHeap {
    private record Node(Node left, Node right) {
        static Node build(int depth) {
            return depth == 0 ? new Node(null, null) : new Node(build(depth - 1), build(depth - 1));
        }
    }

    public static void main(String[] args) {
        Node[] trees = new Node[256];
        for (int i = 0; i < trees.length; i++) {
            trees[i] = Node.build(15);
        }
        System.gc();
        System.out.println("start");
        for (int i = 0; i < 4; i++) {
            trees[i] = Node.build(15);
            System.gc();
        }
        System.out.println("result " + trees.length);
    }
}
