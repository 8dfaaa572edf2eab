package shop;

import java.util.ServiceLoader;
import till.Till;

public class Main {
    public static void main(String[] arguments) {
        Till till = ServiceLoader.load(Till.class).findFirst().orElseThrow();
        System.out.println(Main.class.getModule() + " " + till.getClass().getModule() + " " + till.total());
    }
}
