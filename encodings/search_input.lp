% The input of search.lp, derived from the facts and the grammar. If presolve.lp is there, it gives that input instead.
#defined presolved/0.

% Input from facts.lp.
#defined label/2.       % label(Image, true or false), with images numbered from 1
#defined stake/2.       % stake(Image, Weight): what a wrong answer on it costs

% Input from grammar.lp.
#defined term/4.        % term(bool, Level, Test, Cost): the test may stand at this level
#defined true_of/2.     % true_of(Test, Image), for each needed(Test)
#defined call/3.        % call(Term, Name, Argument), for each needed(Term)
#defined word/1.        % word(Word): a symbol, or a member of an enumeration

% Input from constraints.lp.
#defined constrained/0. % constraints may tell apart tests that agree on every image

needed(Test) :- term(bool, _, Test, _), not presolved.
needed(Argument) :- call(_, _, Argument).

% Candidates. Of tests that agree on every image, only the cheapest is one.

last(Last) :- Last = #max { 0; Image : label(Image, _) }.
answers(Test, 0, none) :- term(bool, _, Test, _), not presolved, not constrained.
answers(Test, Image + 1, (yes, Before)) :- answers(Test, Image, Before), true_of(Test, Image + 1).
answers(Test, Image + 1, (no, Before)) :-
    answers(Test, Image, Before), not true_of(Test, Image + 1), last(Last), Image < Last.
offer(Level, Answers, Cost, Test) :- last(Last), answers(Test, Last, Answers), term(bool, Level, Test, Cost).

keep(Level, Test) :- offer(Level, Answers, _, _), (_, Test) = #min { (Cost, Any) : offer(Level, Answers, Cost, Any) }.
keep(Level, Test) :- term(bool, Level, Test, _), not presolved, constrained.
candidate(Level, Test, Cost) :- keep(Level, Test), term(bool, Level, Test, Cost).

mentions(Term, Name) :- constrained, call(Term, Name, _).
mentions(Term, Word) :- constrained, call(Term, _, Word), word(Word).
mentions(Term, Name) :- call(Term, _, Argument), mentions(Argument, Name).

% Examples. Images that no candidate tells apart are one example, and the minority among them is wrong under any rule.

differ(One, Other) :- keep(_, Test), true_of(Test, One), label(Other, _), not true_of(Test, Other).
alike(One, Other) :- not presolved, label(One, _), label(Other, _), not differ(One, Other), not differ(Other, One).
stands_for(First, Image) :- alike(Image, _), First = #min { Other : alike(Image, Other) }.

weight(Example, Label, Weight) :-
    stands_for(Example, _), Label = (true; false),
    Weight = #sum { Stake, Image : stands_for(Example, Image), label(Image, Label), stake(Image, Stake) }.
example(Example, Label, More - Less) :- weight(Example, Label, More), weight(Example, _, Less), More > Less.
unavoidable(Example, Least) :- stands_for(Example, _), Least = #min { Weight : weight(Example, _, Weight) }.
passes(Test, Example) :- keep(_, Test), true_of(Test, Example), example(Example, _, _).
