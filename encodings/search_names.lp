% What constraints speak of, beside node/2: the names of primitives and symbols, as strings, and the number of tests.

% Input.
#defined constrained/0. % there are constraints on them
#defined mentions/2.    % mentions(Test, Name)
#defined named/2.       % named(Operator, Name)

uses(Slot, Name) :- test(Slot, Test), mentions(Test, Name).
uses(Name) :- uses(_, Name).
uses(Name) :- constrained, apply(_, Operator), named(Operator, Name).
size(Tests) :- constrained, Tests = #count { Slot : leaf(Slot) }.
