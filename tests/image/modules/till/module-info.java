module till {
    exports till;
    exports till.unused;

    provides till.Till with till.Cash;
}
