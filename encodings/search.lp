% The search for the best rule: a tree of slots, each filled with a test or an operator.
%
% An answer set shows the tree, here for (and (exists_object ... cake) (not (exists_object ... dog))):
%   node(root, and)
%   node(arg(root,1), not_)    node(arg(arg(root,1),1), exists_object(get_objects(img),"dog"))
%   node(arg(root,2), exists_object(get_objects(img),"cake"))
%
% The other search files have one concern each:
%   search_input.lp      derives the input below, unless presolve.lp gives it
%   search_operators.lp  reads the operators' truth tables
%   search_costs.lp      says what a tree costs, and minimises that
%   search_bounds.lp     rules out trees that need no look
%   search_names.lp      defines what constraints speak of

% Input. The root is at level 0. A cost is minus the natural logarithm of a probability, in thousandths.
#defined candidate/3.   % candidate(Level, Test, Cost): the test may stand at this level
#defined operator/3.    % operator(Level, Operator, Cost)
#defined example/3.     % example(Example, true or false, Weight): what a wrong answer on it costs
#defined passes/2.      % passes(Test, Example): the test is true of it
#defined budget/2.      % budget(Tests, Cost), optional: no rule worth finding has more tests, or costs more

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

:- test(Slot, Test), example(Example, _, _), passes(Test, Example), not is(Slot, Example, true).
:- test(Slot, Test), example(Example, _, _), not passes(Test, Example), is(Slot, Example, true).
:- apply(Slot, Operator), decides(Operator, Position, Value, Result),
   is(arg(Slot, Position), Example, Value), not is(Slot, Example, Result).
:- apply(Slot, Operator), gives(Operator, Case, Result), not decided(Case), example(Example, _, _),
   not is(Slot, Example, Result), is(arg(Slot, Position), Example, Value) : input(Operator, Case, Position, Value).

% Show.

node(Slot, Operator) :- apply(Slot, Operator).
node(Slot, Test) :- test(Slot, Test).
#show node/2.
