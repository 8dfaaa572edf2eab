enum Token:
  case Word(text: String)
  case Numeral(value: Int)

lazy val fibonacci: LazyList[BigInt] = BigInt(0) #:: fibonacci.scanLeft(BigInt(1))(_ + _)

@main def words(): Unit =
  val tokens = "to be 2 or not 40 to be".split(" ").toList.map(text => text.toIntOption.fold(Token.Word(text))(Token.Numeral(_)))
  println(s"result ${tokens.collect { case Token.Word(text) => text }.groupMapReduce(identity)(_ => 1)(_ + _).toList.sorted}")
  println(s"result ${tokens.collect { case Token.Numeral(value) => value }.sum}")
  println(s"result ${fibonacci(200)}")
