% What the tree of search.lp costs: its errors, and minus its log-probability.

% Input.
#defined unavoidable/2. % unavoidable(Example, Weight): what every rule loses on it
#defined priority/2.    % priority(errors or probability, Priority): the higher comes first, and equal ones add up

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

% Optimise.

:~ owes(Goal, Amount, For), priority(Goal, Priority). [Amount@Priority, For]
:~ priority(_, Priority). [0@Priority]

% With "--const ties=shortest", as vlp-asp runs it, the fewest nodes win among equally good rules.
#const ties = any.
:~ open(Slot), ties = shortest. [1@-1000000, node(Slot)]
