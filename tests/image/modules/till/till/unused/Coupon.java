package till.unused;

/** The only class of an exported package, which a closed world removes. */
public interface Coupon {}
