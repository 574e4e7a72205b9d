% Trees of search.lp that need no look: mirror images of others, and those that cannot beat a known rule.

% Optional input.
#defined ordered/0.     % constraints can notice the order of an operator's arguments
#defined team/2.        % team(Team, Test): every rule within the bound uses exactly the tests of one team
#defined bound/2.       % bound(Priority, Penalty): a rule this good is known

% Of two orders of a commutative operator's arguments, one is enough.

sorted(Slot) :- apply(Slot, Operator), commutative(Operator), not ordered.
:- sorted(Slot), leaf(arg(Slot, 1)), not leaf(arg(Slot, 2)).
:- sorted(Slot), leaf(arg(Slot, 1)), climbs(arg(Slot, 2), Rung), not climbs(arg(Slot, 1), Rung).

% The tests are those of one team.

{ picked(Team) : team(Team, _) } = 1 :- team(_, _).
wanted(Test) :- picked(Team), team(Team, Test).
used(Test) :- test(_, Test), team(_, Test).
:- wanted(Test), not used(Test).
:- used(Test), not wanted(Test).

% The tree is within the budget and the bound.

:- budget(Tests, _), #count { Slot : leaf(Slot) } > Tests.
beats(Priority) :- bound(Priority, Penalty), bound(Lower, _), Lower < Priority,
    #sum { Amount, For : owes(Goal, Amount, For), priority(Goal, Priority) } < Penalty.
:- bound(Priority, Penalty), not beats(Higher) : bound(Higher, _), Higher > Priority;
   #sum { Amount, For : owes(Goal, Amount, For), priority(Goal, Priority) } > Penalty.
