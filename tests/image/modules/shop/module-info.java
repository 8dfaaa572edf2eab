module shop {
    requires till;

    uses till.Till;
}
