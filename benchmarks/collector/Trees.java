/** Binary trees of every depth up to 20 are built and dropped, beside one that stays. */
public class Trees {
    private static final int DEPTH = 20;

    private record Node(Node left, Node right) {
        static Node build(int depth) {
            return depth == 0 ? new Node(null, null) : new Node(build(depth - 1), build(depth - 1));
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    public static void main(String[] args) {
        System.out.println("start");
        long nodes = Node.build(DEPTH + 1).size();
        Node kept = Node.build(DEPTH);
        for (int depth = 4; depth <= DEPTH; depth += 4) {
            for (int i = 0; i < 1 << (DEPTH - depth + 4); i++) {
                nodes += Node.build(depth).size();
            }
        }
        System.out.println("result " + (nodes + kept.size()));
    }
}
