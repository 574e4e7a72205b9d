% The meaning of the tests of how the whole image looks. Search, check and predict all take it from here.
%
% Output: holds(Test, Image), for each fitted(Test).

% Input from facts.lp.
#defined similarity/3.  % similarity(Image, Phrase, Similarity): the centred cosine, in ten-thousandths
#defined answered/3.    % answered(Image, Phrase, Confidence): how sure the model is of yes, in percent

% Input from grammar.lp.
#defined fitted/1.      % fitted(Test), such as looks_more(img, like("fog","winter"), than("sky"), 120)
#defined in_list/2.     % in_list(Phrase, List), such as in_list("fog", like("fog","winter"))

holds(looks_more(img, Like, Than, Threshold), Image) :-
    fitted(looks_more(img, Like, Than, Threshold)), image(Image),
    #sum { Similarity, Phrase, like : in_list(Phrase, Like), similarity(Image, Phrase, Similarity);
          -Similarity, Phrase, than : in_list(Phrase, Than), similarity(Image, Phrase, Similarity) } > Threshold.

holds(looks_like(img, Phrase, Threshold), Image) :-
    fitted(looks_like(img, Phrase, Threshold)), similarity(Image, Phrase, Similarity), Similarity > Threshold.

holds(answers_yes(img, Phrase, Least), Image) :-
    fitted(answers_yes(img, Phrase, Least)), answered(Image, Phrase, Confidence), Confidence >= Least.
