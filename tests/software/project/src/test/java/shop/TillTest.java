package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.mockStatic;
import static org.mockito.Mockito.when;

import java.util.List;
import org.junit.jupiter.api.Test;

class TillTest {
    @Test
    void runsInAForkOfTheRightJvm() {
        assertTrue(System.getProperty("java.vm.name").contains(System.getProperty("expected.vm")));
    }

    @Test
    void mocksAFinalClass() {
        Prices prices = mock();
        when(prices.of("tea")).thenReturn(40);
        assertEquals(80, new Till(prices).total(List.of("tea", "tea", "air")));
    }

    @Test
    void mocksAStaticMethod() {
        try (var prices = mockStatic(Prices.class)) {
            prices.when(Prices::discount).thenReturn(2);
            assertEquals(1, new Till(new Prices()).total(List.of("tea")));
        }
        assertEquals(0, Prices.discount());
    }
}
