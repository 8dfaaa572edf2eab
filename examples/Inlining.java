/** A call with one receiver class is inlined, and so are both of two. Try -XX:-Inline or -XX:MaxInlineSize=0. */
public class Inlining {
    interface Shape {
        int area();
    }

    record Square(int side) implements Shape {
        public int area() {
            return side * side;
        }
    }

    record Triangle(int base, int height) implements Shape {
        public int area() {
            return base * height / 2;
        }
    }

    static class Paint {
        int litresFor(int area) {
            return area / 10 + 1;
        }
    }

    static int work(Shape shape, Paint paint) {
        int area = shape.area(); // remark: inlined
        return paint.litresFor(area); // remark: inlined
    }

    public static void main(String[] args) {
        Shape[] shapes = {new Square(12), new Triangle(8, 9)};
        var paint = new Paint();
        long sum = 0;
        for (int i = 0; i < 200_000; i++) {
            sum += work(shapes[i & 1], paint);
        }
        System.out.println(sum);
    }
}
