// Stresses String.format, split, and the printing and parsing of numbers and dates.
import java.time.LocalDate;
import java.util.Locale;
import java.util.Random;
import java.util.function.LongSupplier;

public class Formatting implements LongSupplier {
    private final double[] prices = new Random(12).doubles(2500, 0, 1000).toArray();

    @Override
    public long getAsLong() {
        long checksum = 0;
        LocalDate day = LocalDate.of(2020, 1, 1);
        for (int id = 0; id < prices.length; id++) {
            String line = String.format(Locale.ROOT, "%5d;%s;%.2f;", id, day.plusDays(id), prices[id]) + prices[id];
            String[] fields = line.split(";");
            checksum = checksum * 31 + Integer.parseInt(fields[0].strip()) + LocalDate.parse(fields[1]).getDayOfYear()
                    + Double.hashCode(Double.parseDouble(fields[2]) - Double.parseDouble(fields[3]));
        }
        return checksum;
    }
}
