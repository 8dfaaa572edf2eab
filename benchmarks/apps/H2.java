import java.math.BigDecimal;
import java.sql.*;
import java.util.*;
import java.util.concurrent.*;

/** A small bank on H2: four tellers commit and roll back transfers on shared rows, then reports run. */
public final class H2 implements Callable<String> {
    static final String URL = "jdbc:h2:mem:bank;LOCK_TIMEOUT=600000";
    static final int ACCOUNTS = 2000, TELLERS = 4, TRANSFERS = 3000;
    static final String SCHEMA = """
            CREATE TABLE branch(id INT PRIMARY KEY, city VARCHAR(20));
            CREATE TABLE account(id INT PRIMARY KEY, branch INT REFERENCES branch, owner VARCHAR(20),
                balance DECIMAL(14, 2));
            CREATE TABLE transfer(id INT PRIMARY KEY, payer INT, payee INT, amount DECIMAL(14, 2), booked DATE);
            CREATE INDEX by_payer ON transfer(payer);
            INSERT INTO branch SELECT x, 'city-' || MOD(x, 7) FROM SYSTEM_RANGE(0, 39);
            INSERT INTO account SELECT x, MOD(x * 7, 40), 'owner-' || MOD(x * 31, 997), 1000
                FROM SYSTEM_RANGE(0, %d)""".formatted(ACCOUNTS - 1);
    static final List<String> REPORTS = List.of(
            "SELECT COUNT(*), SUM(balance), MIN(balance), MAX(balance) FROM account",
            """
            SELECT b.city, EXTRACT(MONTH FROM t.booked) m, COUNT(*), SUM(t.amount)
            FROM transfer t JOIN account a ON a.id = t.payer JOIN branch b ON b.id = a.branch
            GROUP BY b.city, m ORDER BY 1, 2""",
            """
            SELECT p.owner, q.owner, t.amount
            FROM transfer t JOIN account p ON p.id = t.payer JOIN account q ON q.id = t.payee
            WHERE p.branch <> q.branch AND p.owner LIKE '%1%' ORDER BY t.amount DESC, t.id""",
            """
            SELECT id, RANK() OVER (PARTITION BY branch ORDER BY balance DESC),
                (SELECT MAX(amount) FROM transfer WHERE payer = a.id)
            FROM account a ORDER BY id""");

    @Override
    public String call() throws Exception {
        try (Connection db = DriverManager.getConnection(URL);
                Statement sql = db.createStatement();
                ExecutorService pool = Executors.newFixedThreadPool(TELLERS)) {
            sql.execute(SCHEMA);
            List<Future<Integer>> tellers = new ArrayList<>();
            for (int i = 0; i < TELLERS; i++) {
                int teller = i;
                tellers.add(pool.submit(() -> transfer(teller)));
            }
            int commits = 0;
            for (Future<Integer> teller : tellers) commits += teller.get();
            StringBuilder result = new StringBuilder("commits " + commits);
            for (String report : REPORTS) result.append('\n').append(summarize(sql.executeQuery(report)));
            return result.toString();
        }
    }

    /** Rows are locked in id order and the updates commute, so every interleaving ends in the same state. */
    static int transfer(int teller) throws SQLException {
        Random random = new Random(teller);
        int commits = 0;
        try (Connection db = DriverManager.getConnection(URL);
                var move = db.prepareStatement("UPDATE account SET balance = balance + ? WHERE id = ?");
                var book = db.prepareStatement(
                        "INSERT INTO transfer VALUES(?, ?, ?, ?, DATEADD(DAY, ?, DATE '2024-01-01'))")) {
            db.setAutoCommit(false);
            for (int i = 0; i < TRANSFERS; i++) {
                int payer = random.nextInt(ACCOUNTS), payee = random.nextInt(ACCOUNTS), cents = random.nextInt(50000);
                BigDecimal amount = BigDecimal.valueOf(cents, 2), lowerGains = payer < payee ? amount.negate() : amount;
                update(move, lowerGains, Math.min(payer, payee));
                update(move, lowerGains.negate(), Math.max(payer, payee));
                update(book, teller * TRANSFERS + i, payer, payee, amount, random.nextInt(366));
                if (cents % 13 == 0) {
                    db.rollback();
                } else {
                    db.commit();
                    commits++;
                }
            }
        }
        return commits;
    }

    static void update(PreparedStatement statement, Object... values) throws SQLException {
        for (int i = 0; i < values.length; i++) statement.setObject(i + 1, values[i]);
        statement.executeUpdate();
    }

    static String summarize(ResultSet rows) throws SQLException {
        int count = 0, columns = rows.getMetaData().getColumnCount();
        long hash = 0;
        for (; rows.next(); count++) {
            for (int c = 1; c <= columns; c++) hash = hash * 1000003 + Objects.hashCode(rows.getString(c));
        }
        return "rows " + count + " hash " + Long.toHexString(hash);
    }
}
