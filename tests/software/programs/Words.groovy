@groovy.transform.Immutable
class Word {
    String text
}

def tokens = 'to be 2 or not 40 to be'.split().collect { it.isInteger() ? it.toInteger() : new Word(it) }
println "result ${tokens.grep(Word).countBy { it.text }.sort()}"
println "result ${tokens.grep(Integer).sum()}"
Integer.metaClass.twice = { -> delegate * 2 }
def fibonacci
fibonacci = { n -> n < 2 ? n as BigInteger : fibonacci(n - 1) + fibonacci(n - 2) }.memoize()
println "result ${fibonacci(21.twice())}"
