package shop;

import java.util.List;

public record Till(Prices prices) {
    public int total(List<String> items) {
        return items.isEmpty() ? 0 : items.stream().mapToInt(prices::of).sum() - Prices.discount();
    }
}
