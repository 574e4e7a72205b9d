% The meaning of comparisons with measures. Search, check and predict all take it from here.
%
% Clingo has only whole numbers of 32 bits, so a number is a term that sorts as the number does:
%   decimal(Sign, Exponent, First nine digits, Next nine digits)
% 120 is decimal(1,2,120000000,0). In a negative number all four are negated.
% A measure that has no value has no fact, and so is neither more nor less than anything.

% Input from facts.lp. A measure is a call, such as sharpness(img), or of(Name, Row) for one object.
#defined measured/3.    % measured(Image, Measure, Number)
#defined observed/2.    % observed(Image, Condition): a Python function found that these rows meet it

% Input from grammar.lp.
#defined threshold/3.   % threshold(Measure or Name, Text, Number)

% Input from spatial.lp.
#defined thing/3.

% An image.

holds(more_than(Measure, Text), Image) :-
    threshold(Measure, Text, Threshold), measured(Image, Measure, Value), Value > Threshold.
holds(less_than(Measure, Text), Image) :-
    threshold(Measure, Text, Threshold), measured(Image, Measure, Value), Value < Threshold.

% Objects.

reading(Image, Scene, Row, Name, Value) :- measured(Image, of(Name, Row), Value), thing(Image, Scene, Row).

meets(Image, Scene, has_more(Row, Name, Text)) :-
    threshold(Name, Text, Threshold), reading(Image, Scene, Row, Name, Value), Value > Threshold.
meets(Image, Scene, has_less(Row, Name, Text)) :-
    threshold(Name, Text, Threshold), reading(Image, Scene, Row, Name, Value), Value < Threshold.
meets(Image, Scene, exceeds(One, Other, Name)) :-
    primitive(exceeds), reading(Image, Scene, One, Name, More), reading(Image, Scene, Other, Name, Less), More > Less.

meets(Image, Scene, Condition) :- observed(Image, Condition), member(scene, Scene).
