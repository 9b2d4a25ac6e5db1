package web;

import alloc.policy.PoolReport.Span;
import alloc.policy.PoolReport.State;
import java.math.BigInteger;

/** Adds up how much of a range is held, cooling and excluded. Spans come lowest first. */
final class Tally {
  private final BigInteger first;
  private final BigInteger last;
  private BigInteger counted;
  private double taken;
  private double held;
  private double cooling;

  Tally(BigInteger first, BigInteger last) {
    this.first = first;
    this.last = last;
    counted = first.subtract(BigInteger.ONE);
  }

  void add(Taken part) {
    Span span = part.span();
    BigInteger from = part.extent().first().max(first);
    BigInteger to = part.extent().last().min(last);
    held += span.state() == State.HELD ? size(from, to) : 0;
    cooling += span.state() == State.COOLING || span.state() == State.KEPT ? size(from, to) : 0;
    // Exclusions may overlap each other and grants; each number is taken once.
    taken += size(from.max(counted.add(BigInteger.ONE)), to);
    counted = counted.max(to);
  }

  /** The sums, in units of so many numbers. */
  PoolUse.Amounts in(double unit) {
    double all = size(first, last);
    // A value goes on cooling while its own workspace holds a part of it.
    return new PoolUse.Amounts(
        all / unit,
        held / unit,
        Math.max(0, Math.min(cooling, taken - held)) / unit,
        Math.max(0, taken - held - cooling) / unit,
        (all - taken) / unit);
  }

  private static double size(BigInteger from, BigInteger to) {
    return Math.max(0, to.subtract(from).doubleValue() + 1);
  }
}
