package query;

import com.oracle.truffle.api.exception.AbstractTruffleException;

/** A mistake in a query. */
final class QueryException extends AbstractTruffleException {
    private static final long serialVersionUID = 1;

    QueryException(String message) {
        super(message);
    }
}
