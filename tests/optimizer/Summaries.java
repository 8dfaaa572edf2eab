// Lends a locked object to each `to…` method, which is not inlined. The comments say what its summary must be.
public class Summaries {
    static class Cell {
        int value;
        Cell next;

        void bump() {
            value++;
        }
    }

    static class Hoarder extends Cell {
        @Override
        void bump() {
            kept = this;
        }
    }

    static class Reader {
        int read(Cell cell) {
            return cell.value;
        }
    }

    static final Reader READER = new Reader();
    static Object kept;

    static int toRead(long before, Cell cell) { return cell.value; } // is NoEscape
    static synchronized void toLock(Cell cell) { synchronized (cell) { cell.value++; } } // is NoEscape
    static Object toReturn(Object cell) { return (Cell) cell; } // is NoEscape and is returned
    static void toOverwrite(Cell cell) { cell = null; kept = cell; } // is NoEscape
    static void toReadNext(Cell cell) { kept = cell.next; } // is NoEscape
    static int toHash(Cell cell) { return cell.hashCode(); } // is ArgEscape
    static void toOwnMethod(Cell cell) { cell.bump(); } // is ArgEscape
    static int toOnlyReader(Cell cell) { return READER.read(cell); } // is ArgEscape, with the classes loaded so far
    static Cell toSwap(Cell cell, Cell other, int n) { return n == 0 ? other : toSwap(other, cell, n - 1); } // is ArgEscape and is returned
    static void toKeep(Cell cell) { kept = cell; } // is GlobalEscape: `Summaries.toKeep` stores it
    static void toKeepResult(Cell cell) { kept = toSwap(cell, null, 1); } // is GlobalEscape: `Summaries.toKeepResult` stores it
    static void toArray(Cell cell) { kept = new Object[] {cell}; } // is GlobalEscape: `Summaries.toArray` stores it
    static void toNotify(Cell cell) { cell.notify(); } // is GlobalEscape: it reaches `Object.notify`, which the VM runs

    static void work() {
        Cell a = new Cell(), b = new Cell(), c = new Cell(), d = new Cell(), e = new Cell();
        synchronized (a) {
            toRead(0, a);
            toLock(a);
            toReturn(a);
            toOverwrite(a);
            toReadNext(a);
            toHash(a);
            toOwnMethod(a);
            toOnlyReader(a);
            toSwap(a, null, 3);
        }
        synchronized (b) { toKeep(b); }
        synchronized (c) { toKeepResult(c); }
        synchronized (d) { toArray(d); }
        synchronized (e) { toNotify(e); }
    }

    public static void main(String[] args) {
        new Hoarder().bump();
        for (int i = 0; i < 10_000; i++) {
            work();
        }
    }
}
