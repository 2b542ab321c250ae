"""Twenty model-written beat lists, each worded in its own way, with what each line should play.

What should play stands after "=>", in the pack's own names, and the product never sees it:
the fighter and the action; for a hit also the target, the contact's outcome and perhaps a part; and "@" seconds.
The outcome "missed" is no contact at all, and "dodged" is the same while the target plays a dodge.
"down" stands for a fall that lasts until a later get-up.
"""

BEAT_LISTS = (
    """Cast: Ada is a hunter, Rex is a monster
Rex roars                                          => Rex roar
0:05 Rex bites Ada, who dodges                     => Rex bite Ada dodged @5
Ada slashes Rex on the left shin, who staggers     => Ada slash Rex stagger shin.L
Ada stabs Rex, who dies                            => Ada stab Rex death
""",
    """The Duel at Dawn

Cast: Kara and Jon are hunters

1. Kara slashes Jon, who parries.                  => Kara slash Jon parried
2. Jon stabs Kara, who blocks.                     => Jon stab Kara guarded
3. Kara rolls to the left.                         => Kara roll_left
4. Kara backhands Jon, who flinches.               => Kara backhand Jon flinch
5. Jon uppercuts Kara, but misses.                 => Jon uppercut Kara missed
6. Kara lands a heavy spin on Jon, who dies.       => Kara heavy_spin Jon death
""",
    """THE WOLF HOWLS                                 => wolf howl
THE WOLF BITES THE HUNTER                          => wolf bite hunter flinch
THE HUNTER BACKPEDALS                              => hunter backpedal
THE HUNTER SLASHES THE WOLF, WHO DODGES            => hunter slash wolf dodged
THE WOLF SNARLS                                    => wolf snarl
THE HUNTER STABS THE WOLF, WHO DIES                => hunter stab wolf death
""",
    """# Ambush
Cast:
- Mia (hunter)
- Blue (raptor)

Beats:
- Blue screeches at Mia                            => Blue screech
- Blue lunges at Mia, who staggers                 => Blue lunge Mia stagger
- Mia guards for 2 seconds                         => Mia guard
- Blue rakes Mia, who blocks it                    => Blue rake Mia guarded
- Mia slashes Blue's neck, who falls               => Mia slash Blue knock_down neck
- Blue gets up                                     => Blue get_up
- Blue backs away                                  => Blue back_step
""",
    """Cast: Tor is a hunter; Gorm is a monster.
Gorm charged at Tor.                               => Gorm charge
Gorm swiped Tor, who was knocked down.             => Gorm swipe Tor knock_down
Tor got up.                                        => Tor get_up
Tor stabbed Gorm in the belly.                     => Tor stab Gorm flinch belly
Gorm bit Tor, who rolled to the right.             => Gorm bite Tor dodged
Tor hit Gorm with a heavy attack and Gorm died.    => Tor heavy Gorm death
""",
    """cast: ana is a hunter, bo is a hunter, rex is a monster
rex roars                                          => rex roar
ana slashes rex                                    => ana slash rex flinch
bo stabs rex                                       => bo stab rex flinch
rex tail-sweeps ana, who is knocked down           => rex tail_sweep ana knock_down
bo uppercuts rex, who staggers                     => bo uppercut rex stagger
rex bites bo, who dodges                           => rex bite bo dodged
ana backhands rex, who topples                     => ana backhand rex knock_down
rex gets back up                                   => rex get_up
bo does a slash finisher on rex, who dies          => bo slash_finisher rex death
""",
    """Cast: Grey and Ash are wolves
[0:00] Grey snarls                                 => Grey snarl @0
[0:02] Ash howls                                   => Ash howl @2
[0:06] Grey bites Ash                              => Grey bite Ash flinch @6
[0:09] Ash low-bites Grey, who stumbles            => Ash low_bite Grey stagger @9
[0:12] Grey bites Ash on the neck, who goes down   => Grey bite Ash knock_down neck @12
[0:13.5] Grey howls                                => Grey howl @13.5
""",
    """Fighters: Lin the hunter, Scar the raptor
\u2022 Lin walks towards Scar                       => Lin walk
\u2022 Scar bites Lin\u2019s left forearm          => Scar bite Lin flinch forearm.L
\u2022 Then Lin slashes Scar \u2014 Scar staggers  => Lin slash Scar stagger
\u2022 Scar dodges left                            => Scar dodge_left
\u2022 Finally, Lin stabs Scar with her sword, and Scar dies  => Lin stab Scar death
""",
    """Cast: Ada is a hunter, Rex is a monster
Ada slashes Rex                                    => Ada slash Rex flinch
Rex flinches
Rex stomps on Ada                                  => Rex stomp Ada dodged
Ada dodges
Ada backhands Rex                                  => Ada backhand Rex stagger
Rex staggers
Rex swipes Ada                                     => Rex swipe Ada death
Ada dies
Rex roars                                          => Rex roar
""",
    """Cast: Big Tom is a monster, Zo\u00eb is a hunter
1) Zo\u00eb is sprinting at Big Tom                => Zo\u00eb sprint
2) Zo\u00eb is stabbing Big Tom                    => Zo\u00eb stab Big_Tom flinch
3) Big Tom is roaring                              => Big_Tom roar
4) Big Tom is biting Zo\u00eb, who falls           => Big_Tom bite Zo\u00eb down
5) Big Tom steps back                              => Big_Tom back_step
6) Zo\u00eb stands up                              => Zo\u00eb get_up
7) Zo\u00eb uppercuts Big Tom, who drops dead      => Zo\u00eb uppercut Big_Tom death
""",
    """Cast: Eve is a hunter, Fang and Claw are wolves
Fang stalks Eve for 2s                             => Fang stalk
Claw howls                                         => Claw howl
Fang bites Eve, who flinches                       => Fang bite Eve flinch
Claw bites Eve, who rolls back                     => Claw bite Eve dodged
Eve slashes Claw, who dies                         => Eve slash Claw death
Fang snarls at Eve                                 => Fang snarl
Fang low bites Eve on the right leg                => Fang low_bite Eve flinch shin.R
Eve stabs Fang, who dies                           => Eve stab Fang death
""",
    """Title: Two giants
Cast: Rex and Gor are monsters
Rex roars at Gor                                   => Rex roar
Gor charges Rex                                    => Gor charge
Gor bites Rex on the neck                          => Gor bite Rex flinch neck_1
Rex hits Gor with a tail sweep, and Gor topples    => Rex tail_sweep Gor knock_down
Gor rises                                          => Gor get_up
Gor bites Rex, who dies                            => Gor bite Rex death
""",
    """hunter slash monster                           => hunter slash monster flinch
hunter backhand monster                            => hunter backhand monster flinch
hunter heavy_backhand monster, monster stagger     => hunter heavy_backhand monster stagger
hunter roll_back                                   => hunter roll_back
monster tail_sweep_reverse hunter, hunter guard    => monster tail_sweep_reverse hunter guarded
monster turn_left                                  => monster turn_left
hunter strafe_right                                => hunter strafe_right
hunter stab monster, monster death                 => hunter stab monster death
""",
    """Cast: Kit = hunter, Ren = hunter
1s: Kit strafes left                               => Kit strafe_left @1
Ren runs at Kit                                    => Ren run
6s: Ren slashes Kit, who guards                    => Ren slash Kit guarded @6
Kit stabs Ren in the chest, who reels              => Kit stab Ren stagger chest
12.5s: Ren backhands Kit, who is knocked over      => Ren backhand Kit knock_down @12.5
""",
    """Raptor vs wolf

* The raptor screeches!                            => raptor screech
* The wolf trots towards the raptor.               => wolf trot
* The wolf bites the raptor's left thigh.          => wolf bite raptor flinch thigh.L
* The raptor lunges at the wolf, who evades.       => raptor lunge wolf dodged
* The raptor bites the wolf, who falls over.       => raptor bite wolf knock_down
* The raptor screeches again.                      => raptor screech
""",
    """Cast: Sol is a hunter and Ira is a hunter
Beat 1: Sol slashes                                => Sol slash Ira flinch
Beat 2: Ira slashes, but misses                    => Ira slash Sol missed
Beat 3: Sol stabs, Ira parries                     => Sol stab Ira parried
Beat 4: Ira uppercuts Sol, who staggers back       => Ira uppercut Sol stagger
Beat 5: Sol retreats                               => Sol backpedal
Beat 6: Ira does a heavy on Sol, who blocks        => Ira heavy Sol guarded
Beat 7: Sol backhands Ira across the head          => Sol backhand Ira flinch head
Beat 8: Ira rolls backwards                        => Ira roll_back
Beat 9: Sol slashes Ira, who dodges                => Sol slash Ira dodged
Beat 10: Ira stabs Sol, who winces                 => Ira stab Sol flinch
Beat 11: Sol hits Ira with an uppercut, who falls  => Sol uppercut Ira knock_down
Beat 12: Ira gets up                               => Ira get_up
""",
    """Cast: Rex is a monster, Blue and Delta are raptors
Blue screeches                                     => Blue screech
Blue bites Rex on the tail                         => Blue bite Rex flinch tail_3
Delta rakes Rex, who shrugs it off                 => Delta rake Rex none
Rex bites Delta, who is killed                     => Rex bite Delta death
Blue lunges at Rex                                 => Blue lunge Rex flinch
Rex stomps Blue, who falls down                    => Rex stomp Blue knock_down
Rex roars  # the last shot                         => Rex roar
""",
    """Cast: Ada is a hunter, Fang is a wolf
Fang howls on frame 16                             => Fang howl @0.5
Fang bites Ada, who parries (frame 181)            => Fang bite Ada parried @6
Ada slashes Fang at 0:09                           => Ada slash Fang flinch @9
Fang dodges back (0:11)                            => Fang dodge_back @11
Ada lands a heavy blow on Fang, who dies (0:15)    => Ada heavy Fang death @15
""",
    """Ada is a hunter
Fang is a wolf
Rex is a monster

First, Fang snarls at Rex.                         => Fang snarl
Then Fang bites Rex on the right foot.             => Fang bite Rex flinch foot.R
Next, Rex stomps at Fang, but Fang dodges.         => Rex stomp Fang dodged
After that, Ada slashes Rex's right thigh.         => Ada slash Rex flinch thigh.R
Rex left-swipes Ada, who stumbles back.            => Rex swipe_left Ada stagger
At last Ada strikes Rex with a heavy backhand; Rex falls dead.  => Ada heavy_backhand Rex death
Fang howls.                                        => Fang howl
""",
    """Cast: Al, Bea and Cy are hunters
1 Al slashes Bea, who blocks                       => Al slash Bea guarded
2 Cy stabs Al, who staggers                        => Cy stab Al stagger
3 Bea backhands Cy, who dodges                     => Bea backhand Cy dodged
4 Al uppercuts Bea, who dies                       => Al uppercut Bea death
5 Cy turns right                                   => Cy turn_right
6 Cy slashes Al, who parries                       => Cy slash Al parried
7 Al stabs Cy, who is slain                        => Al stab Cy death
""",
)
