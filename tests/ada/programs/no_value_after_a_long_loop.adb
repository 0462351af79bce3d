--  check: main :[deadlock free [F]]
--  status: 2
--  says: `X` is read before it has a value
procedure Late is
   protected P is procedure Op; end P;
   protected body P is procedure Op is begin null; end Op; end P;
   X : Boolean;
begin
   for I in 1 .. 30_000 loop P.Op; end loop;
   for I in 1 .. 2 loop
      if I = 2 then X := True; end if;
      if X then P.Op; end if;
      X := not X;
   end loop;
end Late;
