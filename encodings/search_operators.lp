% What search.lp needs to know of the operators, from their truth tables.

% Input from presolve.lp, or from grammar.lp and dsl.lp.
#defined input/4.       % input(Operator, Case, Position, true or false): a line of its truth table
#defined holds/1.       % holds(Case): that line gives true

arity(Operator, Arity) :- input(Operator, _, _, _), Arity = #max { Position : input(Operator, _, Position, _) }.
gives(Operator, Case, true) :- input(Operator, Case, _, _), holds(Case).
gives(Operator, Case, false) :- input(Operator, Case, _, _), not holds(Case).

% One argument may decide the result, as false does for and.

may_give(Operator, Position, Value, Result) :- input(Operator, Case, Position, Value), gives(Operator, Case, Result).
decides(Operator, Position, Value, Result) :-
    may_give(Operator, Position, Value, Result), #count { Any : may_give(Operator, Position, Value, Any) } = 1.
decided(Case) :- input(Operator, Case, Position, Value), decides(Operator, Position, Value, _).

commutative(Operator) :-
    arity(Operator, 2), input(Operator, One, 1, true), input(Operator, One, 2, false),
    input(Operator, Other, 1, false), input(Operator, Other, 2, true),
    gives(Operator, One, Result), gives(Operator, Other, Result).
