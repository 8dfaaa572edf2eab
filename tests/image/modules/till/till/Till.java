package till;

public interface Till {
    int total();
}
