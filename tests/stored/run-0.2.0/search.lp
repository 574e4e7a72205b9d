% The search for the best rule: a tree of slots, each filled with a test or an operator.
%
% An answer set shows the tree, here for (and (exists_object ... cake) (not (exists_object ... dog))):
%   node(root, and)
%   node(arg(root,1), not_)    node(arg(arg(root,1),1), exists_object(get_objects(img),"dog"))
%   node(arg(root,2), exists_object(get_objects(img),"cake"))
% A cost is minus the natural logarithm of a probability, in thousandths.

% Input from facts.lp.
#defined label/2.       % label(Image, true or false), with images numbered from 1
#defined stake/2.       % stake(Image, Weight): what a wrong answer on it costs

% Input from grammar.lp.
#defined term/4.        % term(bool, Level, Test, Cost): the test may stand at this level
#defined true_of/2.     % true_of(Test, Image), for each needed(Test)
#defined call/3.        % call(Term, Name, Argument), for each needed(Term)
#defined operator/3.    % operator(Level, Operator, Cost)
#defined input/4.       % input(Operator, Case, Position, true or false): a line of its truth table
#defined holds/1.       % holds(Case): that line gives true (from dsl.lp)
#defined named/2.       % named(Operator, Name)
#defined word/1.        % word(Word): a symbol, or a member of an enumeration
#defined priority/2.    % priority(errors or probability, Priority); the higher comes first
#defined constrained/0. % there are constraints on uses/1, uses/2 or size/1

% Optional input from presolve.lp, in place of the next section.
#defined presolved/0.
#defined survivor/2.    % survivor(Level, Test): no other test is needed
#defined stands_for/2.  % stands_for(Example, Image)
#defined bound/2.       % bound(Priority, Penalty): a rule this good is known
#defined budget/2.      % budget(Tests, Cost): no rule as good as that has more tests, or costs more
#defined team/2.        % team(Team, Test): every rule as good as that uses exactly the tests of one team

% Reduce. Of tests that agree on every image only the cheapest is a candidate. Images that no candidate
% tells apart are one example, and the minority among them is wrong under any rule.

needed(Test) :- term(bool, _, Test, _), not presolved.
needed(Test) :- survivor(_, Test).
needed(Argument) :- call(_, _, Argument).

last(Last) :- Last = #max { 0; Image : label(Image, _) }.
answers(Test, 0, none) :- term(bool, _, Test, _), not presolved, not constrained.
answers(Test, Image + 1, (yes, Before)) :- answers(Test, Image, Before), true_of(Test, Image + 1).
answers(Test, Image + 1, (no, Before)) :-
    answers(Test, Image, Before), not true_of(Test, Image + 1), last(Last), Image < Last.
offer(Level, Answers, Cost, Test) :- last(Last), answers(Test, Last, Answers), term(bool, Level, Test, Cost).

keep(Level, Test) :- offer(Level, Answers, _, _), (_, Test) = #min { (Cost, Any) : offer(Level, Answers, Cost, Any) }.
keep(Level, Test) :- term(bool, Level, Test, _), not presolved, constrained.
keep(Level, Test) :- survivor(Level, Test).
candidate(Level, Test, Cost) :- keep(Level, Test), term(bool, Level, Test, Cost).

differ(One, Other) :- keep(_, Test), true_of(Test, One), label(Other, _), not true_of(Test, Other), not presolved.
alike(One, Other) :- label(One, _), label(Other, _), not differ(One, Other), not differ(Other, One), not presolved.
stands_for(First, Image) :- alike(Image, _), First = #min { Other : alike(Image, Other) }.

weight(Example, Label, Weight) :-
    stands_for(Example, _), Label = (true; false),
    Weight = #sum { Stake, Image : stands_for(Example, Image), label(Image, Label), stake(Image, Stake) }.
example(Example, Label, More - Less) :- weight(Example, Label, More), weight(Example, _, Less), More > Less.
unavoidable(Example, Least) :- stands_for(Example, _), Least = #min { Weight : weight(Example, _, Weight) }.

% Operators. One argument may decide the result, as false does for and.

arity(Operator, Arity) :- input(Operator, _, _, _), Arity = #max { Position : input(Operator, _, Position, _) }.
gives(Operator, Case, true) :- input(Operator, Case, _, _), holds(Case).
gives(Operator, Case, false) :- input(Operator, Case, _, _), not holds(Case).
may_give(Operator, Position, Value, Result) :- input(Operator, Case, Position, Value), gives(Operator, Case, Result).
decides(Operator, Position, Value, Result) :-
    may_give(Operator, Position, Value, Result), #count { Any : may_give(Operator, Position, Value, Any) } = 1.
decided(Case) :- input(Operator, Case, Position, Value), decides(Operator, Position, Value, _).
commutative(Operator) :-
    arity(Operator, 2), input(Operator, One, 1, true), input(Operator, One, 2, false),
    input(Operator, Other, 1, false), input(Operator, Other, 2, true),
    gives(Operator, One, Result), gives(Operator, Other, Result).

% Slots. room(Slot, Level, Tests, Cost) is what the budget can leave for the subtree in a slot.

cheapest(Level, Least) :- candidate(Deeper, _, _), Level = 0..Deeper,
    Least = #min { Cost : candidate(Any, _, Cost), Any >= Level }.

room(root, 0, Tests, Cost) :- budget(Tests, Cost).
room(root, 0, 10**6, 10**8) :- not budget(_, _).
fits(Slot, Level, Operator, Tests - Arity + 1, Left) :-
    room(Slot, Level, Tests, Room), operator(Level, Operator, Cost), arity(Operator, Arity), Arity <= Tests,
    cheapest(Level + 1, Least), Left = Room - Cost - (Arity - 1) * Least, Left >= Least.
room(arg(Slot, 1..Arity), Level + 1, Tests, Left) :- fits(Slot, Level, Operator, Tests, Left), arity(Operator, Arity).

slot(Slot, Level) :- room(Slot, Level, _, _).
may_apply(Slot, Operator) :- fits(Slot, _, Operator, _, _).
may_test(Slot, Test, Cost - Least) :-
    room(Slot, Level, _, Room), candidate(Level, Test, Cost), Cost <= Room, cheapest(Level, Least).

% Generate a tree.

open(root).
{ apply(Slot, Operator) : may_apply(Slot, Operator); leaf(Slot) } = 1 :- open(Slot).
{ test(Slot, Test) : may_test(Slot, Test, _) } = 1 :- leaf(Slot).
open(arg(Slot, 1..Arity)) :- apply(Slot, Operator), arity(Operator, Arity).

% Define each slot's value on each example. As constraints, these propagate both down and up the tree.

{ is(Slot, Example, true) } :- open(Slot), example(Example, _, _).
is(Slot, Example, false) :- slot(Slot, _), example(Example, _, _), not is(Slot, Example, true).

:- test(Slot, Test), example(Example, _, _), true_of(Test, Example), not is(Slot, Example, true).
:- test(Slot, Test), example(Example, _, _), not true_of(Test, Example), is(Slot, Example, true).
:- apply(Slot, Operator), decides(Operator, Position, Value, Result),
   is(arg(Slot, Position), Example, Value), not is(Slot, Example, Result).
:- apply(Slot, Operator), gives(Operator, Case, Result), not decided(Case), example(Example, _, _),
   not is(Slot, Example, Result), is(arg(Slot, Position), Example, Value) : input(Operator, Case, Position, Value).

% Define the penalties. An open slot pays for the cheapest test at once, and for a dearer one rung by rung,
% so that the solver can learn that a slot is too dear, and not only that one test is.

#const rung = 400.
climbs(Slot, Extra / rung) :- test(Slot, Test), may_test(Slot, Test, Extra), Extra >= rung.
climbs(Slot, Rung - 1) :- climbs(Slot, Rung), Rung > 1.

owes(probability, Least, open(Slot)) :- open(Slot), slot(Slot, Level), cheapest(Level, Least).
owes(probability, rung, climbs(Slot, Rung)) :- climbs(Slot, Rung).
owes(probability, Extra \ rung, test(Slot)) :- test(Slot, Test), may_test(Slot, Test, Extra).
owes(probability, Cost - Least, apply(Slot)) :-
    apply(Slot, Operator), slot(Slot, Level), operator(Level, Operator, Cost), cheapest(Level, Least).

owes(errors, Weight, wrong(Example)) :- example(Example, Label, Weight), not is(root, Example, Label).
owes(errors, Weight, unavoidable(Example)) :- unavoidable(Example, Weight).

% Test. Of two orders of a commutative operator's arguments, one is enough.

sorted(Slot) :- apply(Slot, Operator), commutative(Operator).
:- sorted(Slot), leaf(arg(Slot, 1)), not leaf(arg(Slot, 2)).
:- sorted(Slot), leaf(arg(Slot, 1)), climbs(arg(Slot, 2), Rung), not climbs(arg(Slot, 1), Rung).

{ picked(Team) : team(Team, _) } = 1 :- team(_, _).
wanted(Test) :- picked(Team), team(Team, Test).
used(Test) :- test(_, Test), team(_, Test).
:- wanted(Test), not used(Test).
:- used(Test), not wanted(Test).

:- budget(Tests, _), #count { Slot : leaf(Slot) } > Tests.
beats(Priority) :- bound(Priority, Penalty), bound(Priority - 1, _),
    #sum { Amount, For : owes(Goal, Amount, For), priority(Goal, Priority) } < Penalty.
:- bound(Priority, Penalty), not beats(Priority + 1),
   #sum { Amount, For : owes(Goal, Amount, For), priority(Goal, Priority) } > Penalty.

% What users' constraints speak of: the names of primitives and symbols, as strings, and the number of tests.

mentions(Term, Name) :- constrained, call(Term, Name, _).
mentions(Term, Word) :- constrained, call(Term, _, Word), word(Word).
mentions(Term, Name) :- call(Term, _, Argument), mentions(Argument, Name).

uses(Slot, Name) :- test(Slot, Test), mentions(Test, Name).
uses(Name) :- uses(_, Name).
uses(Name) :- constrained, apply(_, Operator), named(Operator, Name).
size(Tests) :- constrained, Tests = #count { Slot : leaf(Slot) }.

% Optimise.

:~ owes(Goal, Amount, For), priority(Goal, Priority). [Amount@Priority, For]
:~ priority(_, Priority). [0@Priority]

% Show.

#show.
#show node(Slot, Operator) : apply(Slot, Operator).
#show node(Slot, Test) : test(Slot, Test).
