class Base extends Exception {
    private static final long serialVersionUID = 1;
}
