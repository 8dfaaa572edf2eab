package query;

import java.math.BigInteger;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import query.OperatorsFactory.AddNodeGen;
import query.OperatorsFactory.AndNodeGen;
import query.OperatorsFactory.CompareNodeGen;
import query.OperatorsFactory.MultiplyNodeGen;

/**
 * <pre>
 * query      = "MATCH" vertex ("-->" vertex)* ["WHERE" condition] "RETURN" total ("," total)*
 * vertex     = "(" name ")"
 * total      = "count(*)" | "sum(" sum ")"
 * condition  = comparison ("AND" comparison)*
 * comparison = sum ("<" | "=" | ">") sum
 * sum        = product (("+" | "-") product)*
 * product    = operand ("*" operand)*
 * operand    = number | 'text' | name "." ("id" | "age" | "balance" | "name") | "(" sum ")"
 * </pre>
 */
final class Parser {
    private static final Pattern TOKEN = Pattern.compile("-->|'[^']*'|\\w+|\\S");

    private final QueryLanguage language;
    private final Deque<String> tokens = new ArrayDeque<>();
    private final List<String> variables = new ArrayList<>();

    Parser(QueryLanguage language, String text) {
        this.language = language;
        TOKEN.matcher(text).results().map(MatchResult::group).forEach(tokens::add);
    }

    Query query() {
        expect("MATCH");
        do {
            expect("(");
            variables.add(next());
            expect(")");
        } while (accept("-->"));
        Expression condition = accept("WHERE") ? condition() : null;
        expect("RETURN");
        int firstTotal = variables.size() * Step.Match.SLOTS;
        List<Expression> updates = new ArrayList<>();
        do {
            updates.add(AddNodeGen.create(new Expression.Total(firstTotal + updates.size()), increment()));
        } while (accept(","));
        if (!tokens.isEmpty()) {
            throw new QueryException("expected the end, but found " + next());
        }

        Step step = new Step.Aggregate(firstTotal, updates.toArray(Expression[]::new));
        step = condition == null ? step : new Step.Filter(condition, step);
        for (int slot = firstTotal - Step.Match.SLOTS; slot >= 0; slot -= Step.Match.SLOTS) {
            step = new Step.Match(slot, step);
        }
        return new Query(language, step, firstTotal, updates.size());
    }

    /** What each row adds to a total. */
    private Expression increment() {
        if (accept("count")) {
            List.of("(", "*", ")").forEach(this::expect);
            return new Expression.Literal(1L);
        }
        expect("sum");
        return operand();
    }

    private Expression condition() {
        Expression result = comparison();
        while (accept("AND")) {
            result = AndNodeGen.create(result, comparison());
        }
        return result;
    }

    private Expression comparison() {
        Expression left = sum();
        int index = List.of("<", "=", ">").indexOf(next());
        if (index < 0) {
            throw new QueryException("expected <, = or >");
        }
        return CompareNodeGen.create(left, sum(), index - 1);
    }

    private Expression sum() {
        Expression result = product();
        while (true) {
            if (accept("+")) {
                result = AddNodeGen.create(result, product());
            } else if (accept("-")) {
                result = AddNodeGen.create(result, MultiplyNodeGen.create(product(), new Expression.Literal(-1L)));
            } else {
                return result;
            }
        }
    }

    private Expression product() {
        Expression result = operand();
        while (accept("*")) {
            result = MultiplyNodeGen.create(result, operand());
        }
        return result;
    }

    private Expression operand() {
        if (accept("(")) {
            Expression inner = sum();
            expect(")");
            return inner;
        }
        String token = next();
        if (token.matches("'.*'")) {
            return new Expression.Literal(token.substring(1, token.length() - 1));
        } else if (token.matches("\\d+")) {
            var number = new BigInteger(token);
            return new Expression.Literal(number.bitLength() < Long.SIZE ? (Object) number.longValue() : number);
        } else if (!variables.contains(token)) {
            throw new QueryException("no variable is called " + token);
        }
        expect(".");
        String property = next();
        for (var kind : Expression.Property.Kind.values()) {
            if (kind.name().toLowerCase(Locale.ROOT).equals(property)) {
                return new Expression.Property(variables.indexOf(token) * Step.Match.SLOTS, kind);
            }
        }
        throw new QueryException("no property is called " + property);
    }

    private boolean accept(String token) {
        return token.equals(tokens.peek()) && tokens.remove(token);
    }

    private void expect(String token) {
        if (!accept(token)) {
            throw new QueryException("expected " + token + ", but found " + next());
        }
    }

    private String next() {
        if (tokens.isEmpty()) {
            throw new QueryException("the query ends too soon");
        }
        return tokens.remove();
    }
}
