sealed interface Token

data class Word(val text: String) : Token

data class Numeral(val value: Int) : Token

fun main() {
    val tokens = "to be 2 or not 40 to be".split(" ").map { text -> text.toIntOrNull()?.let(::Numeral) ?: Word(text) }
    println("result " + tokens.filterIsInstance<Word>().groupingBy { it.text }.eachCount().toSortedMap())
    println("result " + tokens.sumOf { if (it is Numeral) it.value else 0 })
    val fibonacci = sequence {
        var pair = 0L to 1L
        while (true) yield(pair.first).also { pair = pair.second to pair.first + pair.second }
    }
    println("result " + fibonacci.elementAt(80))
}
